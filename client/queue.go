package client

// A queue is a doubly linked list whose links live in its members, so that it never allocates.
type queue[T any] struct {
	first, last *link[T]
	len         int
}

// A link is a member's place in at most one queue.
type link[T any] struct {
	prev, next *link[T]
	member     *T // nil while it is in none
}

func (q *queue[T]) push(l *link[T], member *T) {
	l.prev, l.member = q.last, member
	if q.last == nil {
		q.first = l
	} else {
		q.last.next = l
	}
	q.last = l
	q.len++
}

// remove takes l out of q and returns its member. A nil l gives nil.
func (q *queue[T]) remove(l *link[T]) *T {
	if l == nil {
		return nil
	}
	if l.prev == nil {
		q.first = l.next
	} else {
		l.prev.next = l.next
	}
	if l.next == nil {
		q.last = l.prev
	} else {
		l.next.prev = l.prev
	}
	member := l.member
	*l = link[T]{}
	q.len--
	return member
}

// pop removes and returns the oldest member, or nil.
func (q *queue[T]) pop() *T { return q.remove(q.first) }
