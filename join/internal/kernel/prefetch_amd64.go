package kernel

// prefetch asks the processor to start fetching the cache line at p.
//
//go:noescape
func prefetch(p *byte)
