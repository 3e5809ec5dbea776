"""What both generators share: data, frozen helpers and layers."""
