"""Tables, figures and reports, made from run folders."""
