package gateway

import (
	"encoding/json"
	"fmt"
)

// parts holds what has state that a reload should keep, such as a cache or a proxy's connections, by its settings.
type parts map[string]any

// keep returns the part that has these settings, from this config or the one being served, or else a new one.
func keep[T any](b *builder, build func() (T, error), settings ...any) (part T, err error) {
	text, err := json.Marshal(settings)
	if err != nil {
		return part, err
	}
	key := fmt.Sprintf("%T %s", part, text)
	if kept, ok := b.next[key]; ok {
		return kept.(T), nil
	}
	if kept, ok := b.parts[key]; ok {
		part = kept.(T)
	} else if part, err = build(); err != nil {
		return part, err
	}
	b.next[key] = part
	return part, nil
}

// closeExcept closes the parts that others lacks. Each lets its open requests finish, and frees the rest.
func (p parts) closeExcept(others parts) {
	for key, part := range p {
		if closer, ok := part.(interface{ Close() }); ok && others[key] == nil {
			closer.Close()
		}
	}
}
