"""A run in a few lines. The terminal, the first artifact and the alert all show this."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

from newsbayes.reports.escaping import markdown_code, markdown_text, terminal_text


@dataclass(frozen=True)
class Step:
    text: str
    command: str | None = None


@dataclass(frozen=True)
class Summary:
    state: str
    headline: str
    sections: dict[str, list[str]] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    is_alarming: bool = False

    def text(self) -> str:
        lines = [f"{self.state}: {self.headline}"]
        for title, facts in self.sections.items():
            lines += ["", title, *(f"  {fact}" for fact in facts)] if facts else []
        lines += ["", "What to do next"] if self.steps else []
        for step in self.steps:
            lines += [f"  {step.text}", *([f"    {step.command}"] if step.command else [])]
        return terminal_text("\n".join(lines))

    def markdown(self) -> str:
        """The steps come first here: a page opens at its top, and a terminal shows its end."""
        blocks = [f"## {markdown_text(self.state)}", markdown_text(self.headline)]
        blocks += ["### What to do next"] if self.steps else []
        for step in self.steps:
            blocks.append(markdown_text(step.text))
            blocks += [markdown_code(step.command)] if step.command else []
        for title, facts in self.sections.items():
            if facts:
                blocks += [f"### {title}", "\n".join(f"- {markdown_text(fact)}" for fact in facts)]
        return "\n\n".join(blocks)


def command(workspace: Path, *words: str) -> str:
    return shlex.join(["newsbayes", *words, "--workspace", str(workspace)])
