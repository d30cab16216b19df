package cloud

import "context"

// Paginator is what the SDK's paginators have in common.
type Paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// All reads every page or fails, so that half a listing is never taken for
// the whole.
func All[Page, Options, Item any](ctx context.Context, p Paginator[Page, Options], items func(Page) []Item) ([]Item, error) {
	var all []Item
	for p.HasMorePages() {
		page, err := p.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}
