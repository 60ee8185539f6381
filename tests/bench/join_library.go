package main

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/join"
)

type (
	joinCustomer struct {
		Name, City string
		Since      int64
	}
	joinOrder struct {
		Number int64
		Item   string
		Total  float64
	}
	joinPair = join.Pair[joinCustomer, joinOrder]
)

// A joinShape gives the sizes of a library case.
type joinShape struct {
	Customers, Orders int
	Keys              string // "uniform", "zipf", or "one" for all
}

var joinShapes = map[string]joinShape{
	"uniform":      {1e6, 4e6, "uniform"},
	"zipf":         {1e6, 4e6, "zipf"},
	"key-of-10M":   {1, 1e7, "one"},
	"5000-by-5000": {5000, 5000, "one"},
}

func init() {
	beam.RegisterType(reflect.TypeFor[joinShape]())
	join.RegisterPair[joinCustomer, joinOrder]()
	join.Register[*pairing]()
	register.Function2x0(makeCustomers)
	register.Function2x0(makeOrders)
	register.Function4x0(joinByHand)
	register.Function2x0(digestPair)
	register.Emitter2[string, joinCustomer]()
	register.Emitter2[string, joinOrder]()
	register.Emitter2[string, joinPair]()
	register.Iter1[joinCustomer]()
	register.Iter1[joinOrder]()
	children["join"] = joinChild

	for _, c := range []struct {
		runner, shape string
		target        float64
	}{
		{"direct", "uniform", 5}, {"direct", "zipf", 5}, {"prism", "uniform", 10}, {"prism", "zipf", 10},
		{"direct", "key-of-10M", 0}, {"direct", "5000-by-5000", 0},
	} {
		cases = append(cases, benchCase{"join/library/" + c.runner + "-" + c.shape, func(e *env) (all []contender, _ error) {
			shape := joinShapes[c.shape]
			for _, way := range []string{"join.Inner", "join.Tagged", "CoGroupByKey"} {
				command := e.child("join", way, c.runner, strconv.Itoa(e.size(shape.Customers)), strconv.Itoa(e.size(shape.Orders)), shape.Keys)
				all = append(all, contender{name: way, command: command, stdout: "digest", result: e.lines("digest")})
			}
			all[2].target = c.target
			return all, nil
		}})
	}
}

// joinWords stands in for a source, and is cheap so that the join is what is timed.
func joinWords() (words [1024]string) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range words {
		words[i] = joinWord(random) + " " + joinWord(random)
	}
	return words
}

func (s joinShape) key(customer uint64) string {
	if s.Keys == "one" {
		return "hot"
	}
	return strconv.FormatUint(1e9+customer*2654435761%999999937, 10)
}

func makeCustomers(s joinShape, emit func(string, joinCustomer)) {
	words := joinWords()
	for i := range s.Customers {
		emit(s.key(uint64(i)), joinCustomer{words[i%1024], words[i%1021], int64(1990 + i%35)})
	}
}

func makeOrders(s joinShape, emit func(string, joinOrder)) {
	words, next := joinWords(), orderer(rand.New(rand.NewPCG(2, 2)), s.Customers, s.Keys == "zipf")
	for i := range s.Orders {
		emit(s.key(next()), joinOrder{int64(i), words[i%1019], float64(i % 500)})
	}
}

// joinByHand is the DoFn that Beam's users write after CoGroupByKey.
func joinByHand(key string, nextCustomer func(*joinCustomer) bool, nextOrder func(*joinOrder) bool, emit func(string, joinPair)) {
	var customers []joinCustomer
	for c := (joinCustomer{}); nextCustomer(&c); {
		customers = append(customers, c)
	}
	for o := (joinOrder{}); len(customers) > 0 && nextOrder(&o); {
		for _, c := range customers {
			emit(key, joinPair{Left: c, Right: o, HasLeft: true, HasRight: true})
		}
	}
}

var (
	customerTag = join.NewTag[joinCustomer]("customers")
	orderTag    = join.NewTag[joinOrder]("orders")
)

type pairing struct{}

func (*pairing) Combine(_ *join.Context, _ string, t join.Tuple) (p joinPair, _ error) {
	p.Left, p.HasLeft = customerTag.In(t)
	p.Right, p.HasRight = orderTag.In(t)
	if t.Len() < 2 {
		return p, join.Skip
	}
	return p, nil
}

// pairSum digests the results. Both runners work in this process.
var pairSum atomic.Uint64

func digestPair(key string, p joinPair) {
	pairSum.Add((xxh3.HashString(key) ^ xxh3.HashString(p.Left.Name)) * (xxh3.HashString(p.Right.Item) + uint64(p.Right.Number)))
}

func joinChild(args []string) (err error) {
	way, runner, shape := args[0], args[1], joinShape{Keys: args[4]}
	if _, err := fmt.Sscan(args[2]+" "+args[3], &shape.Customers, &shape.Orders); err != nil {
		return err
	}
	p, s := beam.NewPipelineWithRoot()
	customers, orders := beam.ParDo(s, makeCustomers, beam.Create(s, shape)), beam.ParDo(s, makeOrders, beam.Create(s, shape))
	var pairs beam.PCollection
	switch way {
	case "join.Inner":
		pairs, err = join.Inner[joinCustomer, joinOrder](s, customers, orders, join.Options{})
	case "join.Tagged":
		pairs, err = join.Tagged(s, &pairing{}, []join.Source{customerTag.Of(customers), orderTag.Of(orders)}, join.Options{})
	default:
		pairs = beam.ParDo(s, joinByHand, beam.CoGroupByKey(s, customers, orders))
	}
	if err != nil {
		return err
	}
	beam.ParDo0(s, digestPair, pairs)
	err = runPipeline(runner, p)
	fmt.Println(pairSum.Load())
	return err
}
