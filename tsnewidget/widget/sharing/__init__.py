"""Taking a map out of the widget: as a data frame, as code and as a page."""
