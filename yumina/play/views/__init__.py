"""What the browser shows. The work that it shows is kept in the `Workspace`."""
