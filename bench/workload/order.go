//go:build linux

package workload

import (
	"encoding/json"
	"fmt"
)

// An Order is what the roundtrip row decodes and encodes again.
type Order struct {
	ID       int    `json:"id"`
	Customer string `json:"customer"`
	Paid     bool   `json:"paid"`
	Items    []Item `json:"items"`
}

// An Item is a line of an Order.
type Item struct {
	SKU   string   `json:"sku"`
	Title string   `json:"title"`
	Count int      `json:"count"`
	Price float64  `json:"price"`
	Tags  []string `json:"tags"`
}

// OrderJSON returns an Order of 5 KB, as encoding/json's Encoder writes it.
func OrderJSON() []byte { return orderJSON(40) }

func orderJSON(items int) []byte {
	order := Order{ID: 42, Customer: "Ada Lovelace", Paid: true}
	for i := range items {
		order.Items = append(order.Items, Item{
			fmt.Sprintf("SKU-%06d", i*7919), fmt.Sprintf("Brass gear with %d teeth, polished", 12+i), 1 + i%5, 9.25 + float64(i), []string{"brass", "gears", "in stock"},
		})
	}
	text, err := json.Marshal(order)
	check(err)
	return append(text, '\n')
}
