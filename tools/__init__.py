"""What builds the site, the README and the bundled data. None of it is in the wheel."""
