"""Widgets that draw only the lines on screen."""
