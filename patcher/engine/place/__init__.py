"""Step 2: the splices that make each edit there."""
