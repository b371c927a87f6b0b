"""From the schema of 0.1.0 to that of 0.2.0. Each function makes one change, and carries its rows over."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _trust_owners_destinations()
    _count_waits_and_crashes()


def _add_flag(table: str, name: str) -> None:
    op.add_column(table, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))


def _trust_owners_destinations() -> None:
    """Only the instance's owner could add a destination for every workspace."""
    _add_flag("destinations", "trusted")
    op.execute("UPDATE destinations SET trusted = TRUE WHERE workspace_id IS NULL")


def _count_waits_and_crashes() -> None:
    for name in ("waits", "crashes"):
        op.add_column("targets", sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
