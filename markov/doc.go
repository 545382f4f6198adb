// Package markov simulates and analyses Markov chains.
package markov
