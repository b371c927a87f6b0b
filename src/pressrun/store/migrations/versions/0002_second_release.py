"""From the schema of 0.1.0 to that of 0.2.0. Each function makes one change, and carries its rows over."""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    pass
