"""The state behind the review screen: panes, cursors and a filter. It holds no widget."""
