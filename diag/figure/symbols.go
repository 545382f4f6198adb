package figure

import "strings"

// symbols maps LaTeX commands to characters.
var symbols = func() map[string]string {
	words := strings.Fields(`
		alpha α beta β gamma γ delta δ epsilon ε varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ
		lambda λ mu μ nu ν xi ξ pi π varpi ϖ rho ρ varrho ϱ sigma σ varsigma ς tau τ upsilon υ phi ϕ varphi φ
		chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω
		ell ℓ hbar ħ partial ∂ nabla ∇ infty ∞ odot ⊙ oplus ⊕ star ⋆ ast * circ ∘ bullet • dagger † prime ′
		times × cdot · pm ± mp ∓ div ÷ sum Σ prod Π int ∫ langle ⟨ rangle ⟩ vert | mid | perp ⊥ parallel ∥
		le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ sim ∼ simeq ≃ approx ≈ equiv ≡ propto ∝ ll ≪ gg ≫ in ∈
		to → rightarrow → leftarrow ← ldots … dots … cdots ⋯ AA Å degree ° backslash \`)
	m := map[string]string{}
	for i := 0; i < len(words); i += 2 {
		m[words[i]] = words[i+1]
	}
	return m
}()

// relations get space on both sides.
const relations = "=<>≤≥≠∼≃≈≡∝≪≫∈→←±∓"

// spaces are in ems.
var spaces = map[string]float64{",": 0.17, ":": 0.22, ";": 0.28, " ": 0.25, "!": -0.1, "quad": 1, "qquad": 2}

var accents = map[string]string{"hat": "ˆ", "widehat": "ˆ", "tilde": "˜", "widetilde": "˜", "dot": "˙", "ddot": "¨", "vec": "→"}

// A shape is how letters are set.
type shape struct {
	italic, bold bool
	words        bool // spaces count
}

var (
	// shapeCommands apply to their argument.
	shapeCommands = map[string]shape{
		"mathrm": {}, "operatorname": {}, "mathsf": {}, "mathtt": {}, "mathbb": {bold: true}, "mathbf": {bold: true},
		"mathit": {italic: true}, "mathcal": {italic: true}, "mathscr": {italic: true},
		"boldsymbol": {italic: true, bold: true}, "bm": {italic: true, bold: true},
		"text": {words: true}, "textrm": {words: true}, "mbox": {words: true},
		"textit": {italic: true, words: true}, "textbf": {bold: true, words: true},
	}
	// shapeSwitches apply to the rest of their group.
	shapeSwitches = map[string]shape{"rm": {}, "sf": {}, "tt": {}, "bf": {bold: true}, "it": {italic: true}, "cal": {italic: true}}
)

// silent commands have no effect here.
var silent = strings.Fields("left right big Big bigl bigr displaystyle textstyle scriptstyle ensuremath")
