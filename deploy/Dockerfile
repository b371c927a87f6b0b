# From the repository's root: docker build -f deploy/Dockerfile -t pressrun .
FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY src src
RUN UV_PROJECT_ENVIRONMENT=/opt/pressrun uv sync --frozen --no-dev --no-editable --compile-bytecode --all-extras

FROM python:3.13-slim
# For text in SVG drawings. Liberation has the widths of Times and Courier, and DejaVu has more symbols.
RUN apt-get update && apt-get install -y --no-install-recommends fonts-liberation fonts-dejavu-core \
    && rm -r /var/lib/apt/lists
RUN useradd --uid 10001 --no-create-home pressrun && install -d -o pressrun -g pressrun -m 700 /data
COPY --from=build /opt/pressrun /opt/pressrun
ENV PATH=/opt/pressrun/bin:$PATH PRESSRUN_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=10)"]
ENTRYPOINT ["pressrun"]
CMD ["serve", "--host", "0.0.0.0"]
