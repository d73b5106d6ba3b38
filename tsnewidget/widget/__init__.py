"""The notebook side of tsnewidget. docs/how-it-works/front-end.md is its map."""
