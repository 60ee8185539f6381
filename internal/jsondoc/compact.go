package jsondoc

import "bytes"

// AppendCompact appends the value as JSON without spaces. Numbers go through
// appendNumber, or keep their spelling if it is nil.
func (v Value) AppendCompact(dst []byte, appendNumber func(dst, spelling []byte) []byte) []byte {
	closer := byte(']')
	switch kind := v.Kind(); {
	case kind == String:
		return AppendString(dst, v.Bytes())
	case kind == Array:
		dst = append(dst, '[')
		for _, item := range v.Items() {
			dst = append(item.AppendCompact(dst, appendNumber), ',')
		}
	case kind == Object:
		dst, closer = append(dst, '{'), '}'
		for name, value := range v.Members() {
			dst = append(AppendString(dst, name.Bytes()), ':')
			dst = append(value.AppendCompact(dst, appendNumber), ',')
		}
	case kind == Number && appendNumber != nil:
		return appendNumber(dst, v.Bytes())
	default:
		return append(dst, v.Bytes()...)
	}
	return append(bytes.TrimSuffix(dst, []byte{','}), closer)
}
