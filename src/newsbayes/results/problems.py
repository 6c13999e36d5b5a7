"""What needs a person."""

from datetime import UTC, datetime

from pydantic import Field, computed_field

from newsbayes.fingerprint import fingerprint
from newsbayes.i18n import Text
from newsbayes.results import Result


class Problem(Result):
    kind: str
    """One of the kinds that docs/operations.md lists, such as unread_file."""
    subject: str
    """The file, class, model, schedule or source, by name."""
    message: Text
    """What is wrong and how to mend it, in whole sentences."""
    command: str | None = None
    """The command that mends it. Without one, the list offers `dismiss`."""
    since: datetime = Field(default_factory=lambda: datetime.now(UTC))
    instance: str = ""
    """Tells one case of a subject from the next, so that a dismissal does not cover both."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def id(self) -> str:
        """The name that `dismiss` takes."""
        return fingerprint(self.kind, self.subject, self.instance)[:8]
