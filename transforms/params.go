package transforms

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// setParams sets the fields of a struct that are tagged as parameters, and
// returns the names in their tags.
func setParams(v reflect.Value, params map[string]string) (declared []string, err error) {
	for _, field := range reflect.VisibleFields(v.Type()) {
		tag, ok := field.Tag.Lookup("param")
		if !ok {
			continue
		}
		name, required := strings.CutSuffix(tag, ",required")
		declared = append(declared, name)
		value, err := v.FieldByIndexErr(field.Index)
		if err != nil || !value.CanSet() {
			return nil, fmt.Errorf("the field %s must be exported to take the parameter %s", field.Name, name)
		}
		if text, given := params[name]; given {
			if err := datum.Parse(text, value.Addr().Interface()); err != nil {
				return nil, fmt.Errorf("parameter %s: %w", name, err)
			}
		} else if required && value.IsZero() {
			return nil, fmt.Errorf("the parameter %s is required: pass -D%[1]s=VALUE, or set the field %s", name, field.Name)
		}
	}
	return declared, nil
}

// isHadoopProperty recognizes the settings of a cluster that old command lines carry.
func isHadoopProperty(name string) bool {
	prefix, _, dotted := strings.Cut(name, ".")
	return dotted && slices.Contains(strings.Fields("dfs fs hadoop hbase io ipc mapred mapreduce yarn zookeeper"), prefix)
}
