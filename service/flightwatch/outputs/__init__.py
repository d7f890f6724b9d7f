"""Ways to tell people: HTTP, metrics, the page, the report and the pilot's screen."""
