"""The bundled sample: model-written and model-labelled."""
