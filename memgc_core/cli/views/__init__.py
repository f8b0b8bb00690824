"""What each command prints: text for people and, in `as_json`, data for scripts."""
