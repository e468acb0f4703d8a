package definition

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// setScalar reads typed text as the type that its key expects.
func setScalar(target reflect.Value, text, key string) error {
	if target.Kind() == reflect.String {
		target.SetString(text)
		return nil
	}
	text = strings.TrimSpace(text)
	switch target.Kind() {
	case reflect.Bool:
		flag, err := parseBool(text)
		target.SetBool(flag)
		return err
	case reflect.Float64:
		share, err := strconv.ParseFloat(text, 64)
		if err != nil || share < 0 || math.IsNaN(share) || math.IsInf(share, 0) {
			return fmt.Errorf("%.60q is not a number of 0 or more; write it like 0.9", text)
		}
		target.SetFloat(share)
		return nil
	}
	if err := setWhole(target, text); err != nil {
		return err
	}
	if lowest, bounded := least(key); bounded && target.Int() < lowest {
		target.SetZero()
		if lowest > 0 {
			return fmt.Errorf("%s must be more than 0; leave the key out for its default", key)
		}
		return fmt.Errorf("%s cannot be negative; leave the key out for its default", key)
	}
	return nil
}

func setWhole(target reflect.Value, text string) error {
	if unit, ok := reflect.TypeAssert[encoding.TextUnmarshaler](target.Addr()); ok {
		return unit.UnmarshalText([]byte(text))
	}
	// 2.0 is how some programs write 2, but 2.000 may mean two thousand.
	number, err := strconv.ParseInt(strings.TrimSuffix(strings.ReplaceAll(text, "_", ""), ".0"), 10, target.Type().Bits())
	if err != nil {
		return fmt.Errorf("%.60q is not a whole number; write it like 1000, in digits only", text)
	}
	target.SetInt(number)
	return nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%.60q is neither true nor false; write true or false", text)
}
