// Package gatherers holds the built-in gatherers. Importing it registers them.
package gatherers
