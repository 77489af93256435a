"""The web client: native ES modules, styles and templates."""
