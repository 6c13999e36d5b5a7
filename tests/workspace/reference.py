"""What the store should hold, in the plainest terms. It is told what a user did to a file."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class File:
    lines: tuple = ()
    """Each (id, text, label)."""
    batches: frozenset = frozenset()
    """Those that brought its labels, under whatever name."""


@dataclass
class Reference:
    files: dict = field(default_factory=dict)
    read_at: dict = field(default_factory=dict)
    """By name, the batches that were read from that path."""
    rows: set = field(default_factory=set)
    events: list = field(default_factory=list)
    """Each (batch, id, text, label). An answer has no id."""
    withdrawn: set = field(default_factory=set)
    erased: set = field(default_factory=set)
    batches: int = 0

    def deliver(self, name, file, lines):
        """These lines of the file are a new batch."""
        self.batches += 1
        self.files[name] = replace(file, batches=file.batches | {self.batches})
        self.read_at.setdefault(name, set()).add(self.batches)
        for row, text, label in lines:
            self.events.append((self.batches, row, text, label))
            self.rows.add((row, text))

    def append(self, name, lines):
        file = self.files.get(name, File())
        self.deliver(name, replace(file, lines=(*file.lines, *lines)), lines)

    def rewrite(self, name, lines):
        self.deliver(name, replace(self.files[name], lines=lines), lines)

    def correct(self, name, lines):
        self.deliver(name, File(lines), lines)

    def copy(self, name, to):
        self.files[to] = self.files[name]

    def rename(self, name, to):
        self.files[to] = self.files.pop(name)

    def review(self, text, label):
        self.events.append((0, None, text, label))

    def withdraw(self, name):
        self.withdrawn |= self.files[name].batches | self.read_at.get(name, set())

    def restore(self, name):
        self.withdrawn -= self.files[name].batches | self.read_at.get(name, set())

    def feed(self):
        return sorted((str(row), text) for row, text in self.rows if text not in self.erased)

    def labels(self):
        """A row's latest word stands. Of those, an article has a person's, or else the latest."""
        standing = {}
        for batch, row, text, label in self.events:
            if batch not in self.withdrawn and text not in self.erased:
                standing.pop((row, text), None)
                standing[row, text] = label
        ranked = sorted(standing.items(), key=lambda item: item[0][0] is None)
        return {text: label for (_row, text), label in ranked if label}
