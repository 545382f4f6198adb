package diag

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Format writes x to the decimal place of the second digit of its uncertainty:
// 2.19703 with 0.0123 is "2.197". Very large and small numbers get an exponent.
// Without a positive, finite uncertainty, x keeps up to six digits.
func Format(x, uncertainty float64) string {
	if !isFinite(x) || !isFinite(uncertainty) || uncertainty <= 0 {
		return strconv.FormatFloat(x, 'g', 6, 64)
	}
	place := exponent(uncertainty, 1) - 1
	size := max(math.Abs(x), uncertainty)
	lead := exponent(size, 16)
	place = max(place, lead-16)
	if lead >= -4 && (lead < 6 || place <= 0) {
		if place > 0 {
			x = math.Round(x/math.Pow10(place)) * math.Pow10(place)
		}
		return fixed(x, max(-place, 0))
	}
	if math.Abs(x) >= uncertainty {
		return strconv.FormatFloat(x, 'e', lead-place, 64)
	}
	// In two steps, because a power of ten may be subnormal.
	return fmt.Sprintf("%se%+03d", fixed(x/math.Pow10(lead/2)/math.Pow10(lead-lead/2), max(lead-place, 0)), lead)
}

// exponent returns the power of ten of x once it is rounded to 1 + decimals digits.
func exponent(x float64, decimals int) int {
	_, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', decimals, 64), "e")
	n, _ := strconv.Atoi(power) // FormatFloat wrote it
	return n
}

// fixed writes x with the given decimals, and zero without a sign.
func fixed(x float64, decimals int) string {
	s := strconv.FormatFloat(x, 'f', decimals, 64)
	if strings.Trim(s, "-0.") == "" {
		return strings.TrimPrefix(s, "-")
	}
	return s
}
