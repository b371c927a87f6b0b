"""Runs the benchmarks and prints their medians. Name some to run only those."""

import argparse
import os
import platform
from functools import partial, update_wrapper
from statistics import median, quantiles

from bench import bulk, burst, counting, history, latency, migrating, rig
from bench import pages as page_times
from tests.databases import Postgres

USUAL, LARGE = 5000, 50_000


def report(name, results, against=None):
    rates, cpus = zip(*results, strict=True)
    ratio = f"{median(rates) / against:5.2f}x" if against else " " * 6
    runs = " ".join(f"{rate:.0f}" for rate in rates)
    print(f"  {name:<36}{median(rates):6.0f} posts/s {ratio}  {median(cpus):.2f} ms CPU  (runs: {runs})")
    return median(rates)


def spread(milliseconds):
    return (
        f"least {min(milliseconds):.0f}, median {median(milliseconds):.0f}, worst {max(milliseconds):.0f} ms"
    )


def one_burst(sink, postgres, count, **options):
    with rig.installation(postgres) as installation:
        return burst.of_product(sink, installation, count, **options)


def bursts(sink, postgres, runs):
    """5,000 posts over 1,000 channels, due at once, against the peer"""
    contenders = {
        "peer": lambda: burst.of_peer(sink, postgres, USUAL),
        "embedded": lambda: one_burst(sink, None, USUAL),
        "cluster": lambda: one_burst(sink, postgres, USUAL),
        "cluster, two workers": lambda: one_burst(sink, postgres, USUAL, workers=2),
        "cluster, 1,000 workspaces": lambda: one_burst(sink, postgres, USUAL, schedule=burst.scattered),
        "the limit": lambda: burst.of_limit(sink, USUAL),
    }
    # They take turns, so that a slow minute of the machine falls on all of them.
    rounds = [{name: run() for name, run in contenders.items()} for _ in range(runs)]
    peer = None
    for name in contenders:
        rate = report(name, [each[name] for each in rounds], peer)
        peer = peer or rate


def shares(sink, postgres, runs):
    """5 articles, each shared on 1,000 channels with a link card: two calls a post"""
    for form, server in (("embedded", None), ("cluster", postgres)):
        report(form, [one_burst(sink, server, USUAL, schedule=burst.shares) for _ in range(runs)])


def scale(sink, postgres, runs):
    """Ten times the burst, and a million rows of history, against the usual burst"""
    for form, server in (("embedded", None), ("cluster", postgres)):
        with rig.installation(server) as old:
            old.connect(sink, burst.CHANNELS)
            history.fill(old)
            rounds = [
                (
                    one_burst(sink, server, USUAL),
                    one_burst(sink, server, LARGE),
                    burst.of_product(sink, old, USUAL),
                )
                for _ in range(min(runs, 3))
            ]
            usual, large, aged = zip(*rounds, strict=True)
            rate = report(f"{form}, 5,000 posts", usual)
            report(f"{form}, 50,000 posts", large, rate)
            report(f"{form}, 5,000 beside the history", aged, rate)
            reading(old)


def reading(installation):
    page_times.report(installation)
    helping, listing = latency.command(installation, "--help"), latency.command(installation, "slot", "list")
    print(f"    pressrun --help {helping:.2f} s; pressrun slot list {listing:.2f} s")


def pages(sink, postgres, runs, keep=None, only=""):
    """The API's lists, search and every page, beside a million rows of history"""
    for form, server in (("embedded", None), ("cluster", postgres)):
        with page_times.with_history(sink, form, server, keep) as old:
            print(f"  {form}", flush=True)
            page_times.report(old, 8 * runs, only)


def results(sink, postgres, runs):
    """The pages of results, beside a million rows of history"""
    for form, server in (("embedded", None), ("cluster", postgres)):
        with rig.installation(server) as old:
            old.connect(sink, burst.CHANNELS)
            history.fill(old)
            results_pages(form, old, old.cookies())


def results_pages(form, installation, cookies):
    paths = [path for path in latency.page_paths(installation) if "/results" in path]
    # A real installation would not have most of a year's log to prune at once.
    installation.environment["PRESSRUN_RETENTION_DAYS"] = "400"
    with installation.serve() as server:
        starting = latency.requests(server, paths, cookies)
        rig.wait_until(lambda: not installation.is_doing_chores(), every=0.5)
        for path, tail in latency.requests(server, paths, cookies).items():
            first = f"{starting[path]:.0f} ms beside the chores of a start"
            print(f"  {form}, {path}: 95th percentile {tail:.0f} ms ({first})", flush=True)


def quiet(sink, postgres, runs):
    """An idle server, and a single post"""
    for form, server in (("embedded", None), ("cluster", postgres)):
        with rig.installation(server) as installation:
            installation.connect(sink, 1)
            late = latency.lateness(sink, installation)
            started, resident, share = latency.idle(installation)
        print(f"  {form}, lateness: {spread(late)}")
        print(f"  {form}: answers after {started:.2f} s, {resident:.0f} MB, {share:.2%} of a core")


def fairness(sink, postgres, runs):
    """Another workspace's single post"""
    with rig.sink() as healthy:
        for form, server in (("embedded", None), ("cluster", postgres)):
            for trouble, host, words in (
                ("a burst on its host", sink, "Post"),
                ("a stalled host", healthy, "stall"),
            ):
                late = []
                for _ in range(min(runs, 3)):
                    with rig.installation(server) as installation:
                        installation.connect(sink, burst.CHANNELS)
                        late.append(latency.beside_trouble(sink, host, installation, words))
                print(f"  {form}, lateness beside {trouble}: {spread(late)}")


def takeover(sink, postgres, runs):
    """A dead worker's posts, until another worker takes them up"""
    times = []
    for _ in range(runs):
        with rig.installation(postgres) as installation:
            installation.connect(sink, 2)
            times.append(latency.after_a_death(sink, installation) * 1000)
    print(f"  cluster: {spread(times)}")


def bulk_work(sink, postgres, runs):
    """Another workspace's posts during bulk work"""
    for form, server in (("embedded", None), ("cluster", postgres)):
        for work in bulk.KINDS:
            with rig.installation(server) as installation:
                seconds, late = bulk.lateness(sink, installation, work)
            print(f"  {form}, {work.__doc__}: takes {seconds:.1f} s; lateness {spread(late)}", flush=True)


def counts(sink, postgres, runs):
    """Due posts, while the counts of 100,000 live posts on the same channels are read"""
    for form, server in (("embedded", None), ("cluster", postgres)):
        for live, seconds in ((0, 30), (counting.LIVE, 90)):
            with rig.installation(server) as installation:
                read, late = counting.lateness(sink, installation, live, seconds)
            tail, over = quantiles(late, n=20)[-1], sum(each > 25 for each in late)
            print(f"  {form}, {read:,} of {live:,} read: lateness {spread(late)}")
            print(f"    95th percentile {tail:.0f} ms; {over} of {len(late)} over 25 ms", flush=True)


def scheduling(sink, postgres, runs):
    """10,000 targets through slots/batch"""
    for form, server in (("embedded", None), ("cluster", postgres)):
        for rules, settings in (("no caps", {}), ("weekly caps", {"weekly_cap": 3})):
            rates = []
            for _ in range(min(runs, 3)):
                with rig.installation(server) as installation:
                    installation.connect(sink, burst.CHANNELS, **settings)
                    rates.append(latency.scheduling(installation))
            print(f"  {form}, {rules}: {median(rates):.0f} targets/s")


def migration(sink, postgres, runs):
    """Upgrading a database of 0.1.0, at two sizes"""
    migrating.compare(postgres)


def main():
    benchmarks = {
        each.__name__: each
        for each in (
            bursts,
            shares,
            scale,
            pages,
            results,
            quiet,
            fairness,
            takeover,
            bulk_work,
            counts,
            scheduling,
            migration,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(benchmarks))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument(
        "--keep", metavar="FOLDER", help="for pages: keep the history there, and use it again"
    )
    parser.add_argument("--only", default="", metavar="TEXT", help="for pages: the addresses that have this")
    options = parser.parse_args()
    benchmarks["pages"] = update_wrapper(partial(pages, keep=options.keep, only=options.only), pages)
    if unknown := set(options.names) - benchmarks.keys():
        parser.error(f"there is no benchmark called {unknown.pop()}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with rig.sink() as sink, Postgres() as postgres:
        for name in options.names or benchmarks:
            print(benchmarks[name].__doc__, flush=True)
            benchmarks[name](sink, postgres, options.runs)


if __name__ == "__main__":
    main()
