"""What a model files by besides its main class: parents, divided classes and several classes."""
