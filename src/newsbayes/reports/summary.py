"""A run in a few lines. The terminal, the first artifact and the alert all show this."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from newsbayes.i18n import _, ngettext
from newsbayes.reports.escaping import markdown_code, markdown_text, terminal_text
from newsbayes.results.problems import Problem

_PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class Step:
    text: str
    command: str | None = None


@dataclass(frozen=True)
class Link:
    """A page: its address while `serve` runs, and otherwise its path."""

    text: str
    target: str


@dataclass(frozen=True)
class Summary:
    state: str
    headline: str
    sections: dict[str, list[str]] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    is_alarming: bool = False
    """Whether the run itself went wrong, whatever the workspace's problems."""
    links: list[Link] = field(default_factory=list)
    problems: Sequence[Problem] = ()

    @property
    def needs_a_person(self) -> bool:
        return self.is_alarming or bool(self.problems)

    def text(self) -> str:
        """The verdict, then the problems: an alert that is cut short keeps what matters most."""
        lines = [_("{state}: {headline}").format(state=self.state, headline=self.headline)]
        lines += ["", *problem_lines(self.problems, _PROBLEMS_SHOWN)] if self.problems else []
        for title, facts in self.sections.items():
            lines += ["", title, *(f"  {fact}" for fact in facts)] if facts else []
        lines += ["", _("What to do next")] if self.steps else []
        for step in self.steps:
            lines += [f"  {step.text}", *([f"    {step.command}"] if step.command else [])]
        lines += ["", _("Reports")] if self.links else []
        for link in self.links:
            lines += [f"  {link.text}", f"    {link.target}"]
        return terminal_text("\n".join(lines))

    def markdown(self) -> str:
        """The steps come early here: a page opens at its top, and a terminal shows its end."""
        blocks = [f"## {markdown_text(self.state)}", markdown_text(self.headline)]
        todo = {
            _problems_title(self.problems): _as_steps(self.problems, _PROBLEMS_SHOWN),
            _("What to do next"): self.steps,
        }
        for title, steps in todo.items():
            blocks += [f"### {title}"] if steps else []
            for step in steps:
                blocks.append(markdown_text(step.text))
                blocks += [markdown_code(step.command)] if step.command else []
        blocks += map(_markdown_link, self.links)
        for title, facts in self.sections.items():
            if facts:
                blocks += [f"### {title}", "\n".join(f"- {markdown_text(fact)}" for fact in facts)]
        return "\n\n".join(blocks)


def problem_lines(problems: Sequence[Problem], most: int | None = None) -> list[str]:
    """The list for a terminal, under its title."""
    lines = [_problems_title(problems)]
    for step in _as_steps(problems, most):
        lines += [f"  {line}" for line in step.text.splitlines()]
        lines += [f"    {step.command}"] if step.command else []
    return lines


def command(workspace: Path, *words: str) -> str:
    """The line to type, quoted for a shell."""
    return shlex.join(["newsbayes", *words, "--workspace", str(workspace)])


def _problems_title(problems: Sequence[Problem]) -> str:
    title = ngettext("{n:,} problem needs a person", "{n:,} problems need a person", len(problems))
    return title.format(n=len(problems))


def _as_steps(problems: Sequence[Problem], most: int | None) -> list[Step]:
    line = _("[{id}, since {since:%Y-%m-%d %H:%M} UTC] {message}")
    steps = [
        Step(line.format(id=p.id, since=p.since, message=p.message), p.command)
        for p in problems[:most]
    ]
    if len(steps) < len(problems):
        steps.append(Step(_("`newsbayes status` lists the others.")))
    return steps


def _markdown_link(link: Link) -> str:
    if link.target.startswith(("http://", "https://")):
        return f"[{markdown_text(link.text)}]({quote(link.target, safe=':/%[]')})"
    return f"{markdown_text(link.text)}\n\n{markdown_code(link.target)}"
