package travel

import (
	"context"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/reflectx"
)

// RegisterFast is Register for a DoFn that takes single elements: Beam calls its
// ProcessElement without reflection. register.DoFn3x1 does the same, but adds
// seconds of compiling and 40 MB of object code to each package that uses it.
func RegisterFast[F any, A, B any](process func(*F, context.Context, A, B) error) {
	Register[F]()
	wrap(func(fn *F) reflectx.Func {
		return caller3[A, B](func(ctx context.Context, a A, b B) error { return process(fn, ctx, a, b) })
	})
}

// RegisterFastKV is RegisterFast for a ProcessElement with one more argument.
func RegisterFastKV[F any, A, B, C any](process func(*F, context.Context, A, B, C) error) {
	Register[F]()
	wrap(func(fn *F) reflectx.Func {
		return caller4[A, B, C](func(ctx context.Context, a A, b B, c C) error { return process(fn, ctx, a, b, c) })
	})
}

func wrap[F any](bind func(*F) reflectx.Func) {
	reflectx.RegisterStructWrapper(reflect.TypeFor[F](), func(fn any) map[string]reflectx.Func {
		return map[string]reflectx.Func{"ProcessElement": bind(fn.(*F))}
	})
}

// caller3 is a reflectx.Func3x1.
type caller3[A, B any] func(context.Context, A, B) error

func (caller3[A, B]) Name() string { return "ProcessElement" }
func (caller3[A, B]) Type() reflect.Type {
	return reflect.TypeFor[func(context.Context, A, B) error]()
}
func (f caller3[A, B]) Call(args []any) []any { return []any{f.Call3x1(args[0], args[1], args[2])} }
func (f caller3[A, B]) Call3x1(ctx, a, b any) any {
	return f(ctx.(context.Context), a.(A), b.(B))
}

// caller4 is a reflectx.Func4x1.
type caller4[A, B, C any] func(context.Context, A, B, C) error

func (caller4[A, B, C]) Name() string { return "ProcessElement" }
func (caller4[A, B, C]) Type() reflect.Type {
	return reflect.TypeFor[func(context.Context, A, B, C) error]()
}
func (f caller4[A, B, C]) Call(args []any) []any {
	return []any{f.Call4x1(args[0], args[1], args[2], args[3])}
}
func (f caller4[A, B, C]) Call4x1(ctx, a, b, c any) any {
	return f(ctx.(context.Context), a.(A), b.(B), c.(C))
}
