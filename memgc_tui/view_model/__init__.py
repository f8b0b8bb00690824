"""What a person has in front of them: panes, cursors and a filter. No widgets."""
