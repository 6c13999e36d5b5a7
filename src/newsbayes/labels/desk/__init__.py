"""What the editors' desk decides: who may answer, what comes next, and how well people agree."""
