"""An editor's answer about one article, saved at once."""

from collections.abc import Sequence
from datetime import UTC, datetime

from newsbayes.workspace.folder import Workspace


def save_answer(workspace: Workspace, article_id: str, labels: Sequence[str], editor: str) -> None:
    """It counts like a review's from now on. It takes no lock, so it waits for no ingest."""
    answer = {"article_id": article_id, "labels": list(labels), "editor": editor}
    with workspace.database(write=True) as database:
        place = {
            "id": database.last_rowid("answers") + 1,
            "sequence": database.last_rowid("batches"),
        }
        database.put("answers", [{**answer, **place, "recorded_at": datetime.now(UTC).isoformat()}])
