"""What the product does, as plain functions: a module for each verb of the diagram."""
