"""What `X`, `color`, `hover` and `images` may be, for the estimator and the widget alike.

`X` is checked and copied at the call, and no row is dropped or sampled. A memory map, a Dask array and the
genes that an AnnData only shows are not copied, so leave them as they are while a widget is open.

## Arrays

An array may be NumPy's, nested lists, a memory map, a PyTorch tensor or a Dask array. A stack of pictures is
flattened, and also gives the thumbnails. `features=[0, 3]` picks columns.

NaN and infinity are refused with their column and row. Constant columns are dropped, and neither the scale of
the data nor its distance from the origin matters. Identical rows share one position and weigh as many.

A sparse matrix stays sparse if it has over 256 columns and is less than an eighth full. It is made dense
under "mahalanobis", "gower" and "nan_euclidean", and by `standardize=True` if centring changes the metric.

## Frames

The numeric and boolean columns of a pandas, Polars or Arrow table are the features, and the others are
offered for colour and hover. `features=` takes exactly the columns that it names. Without it:

- A column that `color` or `hover` names is left out, and so is one that holds the classes of `color`.
- Whole numbers are left out if they only number the rows: they have no name, have a name such as `id`, or
  count up from 0 or 1.
- A column with a vector in each row is alone the features. If there are several, or many numeric columns
  beside it, `features=` must choose.
- Text that is mostly numbers, vectors saved as text and a misread CSV file get an error with the remedy.
  Numbers with a unit ("39.1 mm") or among many other texts ("113803", "PC 17599") stay text, and the note
  names their column.

Where names have two levels, give the pair, `("PE", "CD4")`, or one level for all the columns that have it.

Under `standardize="auto"` a frame is standardised if its widest column has over 10 times the standard
deviation of its median one, or if it has categories, booleans or dates among its features. A series is not:
a column of vectors, or numbered columns that are over 30 or in falling order, as pixels, spectra, embeddings
and principal components are. Nor is a frame under a metric such as "jaccard", to which scales mean nothing.

`features=` may name dates and columns of up to 500 categories. Each weighs as one standardised number, and
any two categories are equally far apart. In new rows, an unknown category is as far from each of the others.
Texts that look like numbers or dates are refused, unless their type is a category.

A gap takes the value of the most similar row that has one, also in new rows. Where several are equally
similar, identical rows are dealt out to them, so that they make no pile. Only the features are compared, so a
row with no value at all is placed at random. A column with values in under a quarter of the rows is refused;
a map of a selection leaves it out. Under "nan_euclidean" nothing is filled.

What was standardised, filled or left out is said at the widget's foot, and in one warning.

With `embedding=`, features that cannot be used do not keep the map from opening, unless `features=` names
them. What needs them, such as `start` or `quality`, then raises with the cause.

## AnnData

`features=` names an `obsm` key, "X", a layer, a list of genes, or with `metric="precomputed"` an `obsp` key.
The default is `X_pca`, `pca`, or else `X`. Raw counts are refused unless you pass `features="X"`. anndata's
accessors stand for their keys, as `A.obsm["X_pca"]` and `A.obs["type"]` do. A backed file must stay open.

`color` and `hover` name genes, `obs` columns or "obs_names". As in scanpy, genes are shown from `.raw` if
there is one. Two genes named CD4 become "CD4 #1" and "CD4 #2", and one named like an `obs` column becomes
"CD4 (gene)".

## Metrics

`metric_params` takes SciPy's keywords, such as `p`, `w`, `V` and `VI`. Without `V` or `VI`, the variances are
those of the fitted rows. The Gaussian applies to the square of the distance, except that cosine and
correlation distances are already squares. A row with no direction is refused under those two.

"gower" is the mean over the columns of a number's or date's difference over its range, and of whether a
category differs. "tanimoto" is "jaccard".

Euclidean, Manhattan, cosine, correlation, standardised Euclidean, Mahalanobis and Gower distances are
searched on coordinates, which is fastest. Other metrics, and those with weights, cannot take
`pca_components`; nor can "mahalanobis". They get a spectral start, or above 20,000 distinct rows one from the
distances to 128 of them. Bits, "hamming", "jensenshannon" and "haversine" cannot be standardised. A metric of
bits reads all that is not 0 as 1, and "haversine" takes radians.

A function gets two dense float64 vectors, and may be called from several threads. A lambda cannot be pickled.
A distance that is NaN or negative is refused. An infinite one puts two rows behind all others.

## Distances and affinities

With `metric="precomputed"`, `X` holds distances, not their squares. It may be a square matrix, which need not
be symmetric, one triangle of it, or the condensed vector of `pdist`. In a sparse matrix, a row's stored
entries are its neighbours, and a stored 0 is a distance. Rows may differ in length, and each uses what it
has: one with k entries gets a perplexity of at most 0.9 k. Every row needs one entry, and the longest as many
as the perplexity.

`affinities` takes finite weights of at least 0 in any unit, and P is A + Aᵀ without its diagonal. The
perplexities do not apply. A hub pulls with all its edges unless you normalise the rows, and a row with no
edge ends at the rim. Features that come beside the graph only serve to colour and to place new rows.

Similarities given as distances, and the reverse, are refused where the values show the mistake.

## Colour, hover and pictures

Values match the rows by position. A Series that has X's index in another order is refused, also as `init` or
`selection`: pass `series.loc[X.index]` or `series.to_numpy()`.

Texts, booleans and categoricals get a legend. So do integers and dates with at most 50 values, and up to
1,000 cluster numbers. Other numbers get a colour bar. To choose, pass a categorical or floats. Missing values
are grey, and so is the −1 by which a clustering marks noise.

Without `hover`, a frame shows its index, its first eight other columns, and its features if they are at most
eight. Values assigned to `w.color` become a column under their own name, but never replace labels.

Pictures that are not bytes are stretched to 0–255. Files may be of any size and format that Pillow reads, and
are read when they are shown. Relative paths start where the widget was made, and URLs are not fetched. A
missing or unreadable picture shows as a cross.

## Limits

| what | limit |
|---|---|
| rows | at least 2 that differ |
| rows × neighbours | 2³⁰ − 1, which is 11.9 million rows at perplexity 30 |
| rows, with `method="exact"` or `theta=0` | 200,000 |
| memory | on Linux, what is free within the process's limits; elsewhere, the machine's total |

A million rows of 50 columns need about 3 GB. Work past a limit is refused before the data is read, with the
estimate and the limit.
"""

from tsnewidget.inputs.columns.column import Column
from tsnewidget.inputs.new_rows import Reader
from tsnewidget.inputs.reading import Input, read
from tsnewidget.inputs.tables.table import Table

__all__ = ["Column", "Input", "Reader", "Table", "read"]
