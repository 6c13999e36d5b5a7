"""A run in a few lines. The terminal, the first artifact and the alert all show this."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from newsbayes.i18n import _, mark, ngettext
from newsbayes.reports.escaping import markdown_code, markdown_text, terminal_text
from newsbayes.results.problems import Problem

_PROBLEMS_SHOWN = 10
# A run's state keeps its English name in Prefect and in `--json`. People read it in their language.
_STATES = (
    *(mark("Promoted"), mark("Held back"), mark("Nothing new"), mark("Ingested"), mark("Scored")),
    *(mark("Drift"), mark("Empty inbox"), mark("Evaluated"), mark("Studied"), mark("Gain")),
    *(mark("No clear gain"), mark("Loss"), mark("Failed"), mark("Crashed"), mark("Waiting")),
    *(mark("Stopped"), mark("Digest"), mark("Test")),
)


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

    @property
    def verdict(self) -> str:
        return _(self.state) if self.state in _STATES else self.state

    def text(self) -> str:
        """The verdict, then the problems: an alert that is cut short keeps what matters most."""
        lines = [_("{state}: {headline}").format(state=self.verdict, headline=self.headline)]
        lines += ["", *problem_lines(self.problems, _PROBLEMS_SHOWN)] if self.problems else []
        for title, facts in self._untold().items():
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
        blocks = [f"## {markdown_text(self.verdict)}", markdown_text(self.headline)]
        blocks += problem_blocks(self.problems, _problems_title(self.problems))
        blocks += _markdown_steps(_("What to do next"), self.steps)
        blocks += map(markdown_link, self.links)
        for title, facts in self._untold().items():
            if facts:
                blocks += [f"### {title}", "\n".join(f"- {markdown_text(fact)}" for fact in facts)]
        return "\n\n".join(blocks)

    def _untold(self) -> dict[str, list[str]]:
        """The sections, without the facts that a listed problem already gives."""
        told = "".join(f"\n{problem.message}\n" for problem in self.problems[:_PROBLEMS_SHOWN])
        return {
            title: [fact for fact in facts if f"\n{fact}\n" not in told]
            for title, facts in self.sections.items()
        }


def problem_lines(problems: Sequence[Problem], most: int | None = None) -> list[str]:
    """The list for a terminal, under its title."""
    lines = [_problems_title(problems)]
    for step in _as_steps(problems, most):
        lines += [f"  {line}" for line in step.text.splitlines()]
        lines += [f"    {step.command}"] if step.command else []
    return lines


def problem_blocks(problems: Sequence[Problem], title: str) -> list[str]:
    """The list in Markdown, each problem with its command."""
    return _markdown_steps(title, _as_steps(problems, _PROBLEMS_SHOWN))


def command(workspace: Path, *words: str, names: Sequence[str] = ()) -> str:
    """The line to type, quoted for a shell. `names` are a user's, and may look like options."""
    where = ["--workspace", str(workspace)]
    is_ambiguous = any(name.startswith("-") for name in names)
    rest = [*where, "--", *names] if is_ambiguous else [*names, *where]
    return shlex.join(["newsbayes", *words, *rest])


def _markdown_steps(title: str, steps: Sequence[Step]) -> list[str]:
    blocks = [f"### {title}"] if steps else []
    for step in steps:
        blocks.append(markdown_text(step.text))
        blocks += [markdown_code(step.command)] if step.command else []
    return blocks


def _problems_title(problems: Sequence[Problem]) -> str:
    title = ngettext("{n:,} problem needs a person", "{n:,} problems need a person", len(problems))
    return title.format(n=len(problems))


def _as_steps(problems: Sequence[Problem], most: int | None) -> list[Step]:
    line = _("[{id}, since {since:%Y-%m-%d %H:%M}] {message}")
    steps = [
        Step(line.format(id=p.id, since=p.since, message=p.message), p.command)
        for p in problems[:most]
    ]
    if len(steps) < len(problems):
        steps.append(Step(_("`newsbayes status` lists the others.")))
    return steps


def markdown_link(link: Link) -> str:
    if link.target.startswith(("http://", "https://")):
        return f"[{markdown_text(link.text)}]({quote(link.target, safe=':/%[]')})"
    return f"{markdown_text(link.text)}\n\n{markdown_code(link.target)}"
