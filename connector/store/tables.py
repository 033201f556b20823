"""The store's tables. DBOS has its own beside them. Times are seconds since the epoch."""

import sqlalchemy as sa

FORMAT = 1
"""The version of all that is stored: these tables, their encrypted values, the checkpoints and the nodes' handles."""

metadata = sa.MetaData()

store = sa.Table(
    "store",
    metadata,
    sa.Column("format", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("key_check", sa.Text, nullable=False),
)

executions = sa.Table(
    "executions",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("key_digest", sa.Text, unique=True),
    sa.Column("request_digest", sa.Text),
    sa.Column("node", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("cancel_requested", sa.Boolean, nullable=False, default=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("finished_at", sa.Double, index=True),
    sa.Column("callback_status", sa.Text),
    sa.Column("callback_attempts", sa.Integer, nullable=False, default=0),
    sa.Column("callback_due_at", sa.Double),
    # Encrypted. The request is dropped when the execution ends, and the callback when its delivery does.
    sa.Column("callback_error", sa.Text),
    sa.Column("callback", sa.Text),
    sa.Column("request", sa.Text),
    sa.Column("result", sa.Text),
    sa.Index("executions_by_status", "status", "id"),
    sa.Index("executions_to_cancel", "cancel_requested", "status"),
)

pushes = sa.Table(
    "pushes",
    metadata,
    sa.Column("execution_id", sa.ForeignKey(executions.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("item", sa.Integer, primary_key=True),
)
"""Push notifications that reached one worker and are meant for another."""

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
)
