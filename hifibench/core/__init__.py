"""What every stage uses: errors, settings, plug-ins, user documents and safe file writes."""
