"""What each command and flow says when it ends."""
