"""`patcher import`: from the diffs of patch-package, pnpm, yarn and bun to patches."""
