"""What results need beside the counts: day sums, and each article's search figures."""

from sqlalchemy import BigInteger, Column, Index, PrimaryKeyConstraint, Table

from pressrun.core.results import TOTALS
from pressrun.store.schema.columns import identity, metadata, reference, required

TALLY = ("posts", *TOTALS, *(f"known_{name}" for name in TOTALS))

# These three only repeat what the targets and their counts say: see `store.day_sums`.
day_sums = Table(
    "day_sums",
    metadata,
    reference("workspace_id", "workspaces"),
    required("kind"),  # time, channel or article, or the channels' for a run of days
    required("day", BigInteger),  # its first instant
    required("subject", BigInteger),  # that instant again, or the id of the channel or article
    *(required(name, BigInteger) for name in TALLY),
    PrimaryKeyConstraint("workspace_id", "kind", "day", "subject"),
    sqlite_with_rowid=False,
)
summed_workspaces = Table(
    "summed_workspaces",
    metadata,
    reference("workspace_id", "workspaces"),
    required("zone"),  # whose days they are
    required("all_at", BigInteger),  # when every day was last added up
    required("recent_at", BigInteger),  # and when the recent ones were
    required("renewal", BigInteger),  # a random number for the latest run of the chore, which alone may write
    PrimaryKeyConstraint("workspace_id"),
    sqlite_with_rowid=False,
)
unsummed = Table(
    "unsummed",
    metadata,
    identity(),
    required("workspace_id", BigInteger),
    required("post_at", BigInteger),
    # What a post has gained. A row without these marks its day as outdated.
    *(Column(name, BigInteger) for name in ("channel_id", "slot_id", *TALLY)),
    Index("unsummed_by_time", "workspace_id", "post_at"),
)

search_figures = Table(
    "search_figures",
    metadata,
    reference("article_id", "articles"),
    required("last_day"),  # as 2027-03-01, in Search Console's own zone
    required("first_day"),
    required("clicks", BigInteger),
    required("impressions", BigInteger),
    Column("position", BigInteger),  # in hundredths; there is none without impressions
    PrimaryKeyConstraint("article_id", "last_day", "first_day"),
    Index("search_figures_by_age", "last_day"),
    sqlite_with_rowid=False,
)
