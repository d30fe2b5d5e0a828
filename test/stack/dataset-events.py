"""Builds each event on stdin with OpenLineage's own classes, which are generated from the specification, and prints
what they serialise. A missing or unknown member fails; a wrong schema URL comes out changed."""

import json
import sys

from openlineage.client import facet_v2 as facets
from openlineage.client.event_v2 import DatasetEvent, StaticDataset
from openlineage.client.serde import Serde

lifecycle, schema = facets.lifecycle_state_change_dataset, facets.schema_dataset


def each(make):
    return lambda items: [make(**item) for item in items]


def schema_field(fields=None, **members):
    return schema.SchemaDatasetFacetFields(**members, fields=fields and each(schema_field)(fields))


FACETS = {
    "lifecycleStateChange": lifecycle.LifecycleStateChangeDatasetFacet,
    "schema": schema.SchemaDatasetFacet,
    "version": facets.dataset_version_dataset.DatasetVersionDatasetFacet,
    "ownership": facets.ownership_dataset.OwnershipDatasetFacet,
    "tags": facets.tags_dataset.TagsDatasetFacet,
    "symlinks": facets.symlinks_dataset.SymlinksDatasetFacet,
}
MEMBERS = {
    "lifecycleStateChange": lifecycle.LifecycleStateChange,
    "previousIdentifier": lambda members: lifecycle.PreviousIdentifier(**members),
    "fields": each(schema_field),
    "datasetVersion": str,
    "owners": each(facets.ownership_dataset.Owner),
    "tags": each(facets.tags_dataset.TagsDatasetFacetFields),
    "identifiers": each(facets.symlinks_dataset.Identifier),
}


def facet(key, _producer, _schemaURL, **members):
    if key not in FACETS:
        return facets.DatasetFacet(producer=_producer).with_additional_properties(**members)
    return FACETS[key](producer=_producer, **{name: MEMBERS[name](value) for name, value in members.items()})


def event(schemaURL, dataset, **members):
    own = {key: facet(key, **value) for key, value in dataset.pop("facets").items()}
    return Serde.to_dict(DatasetEvent(**members, dataset=StaticDataset(**dataset, facets=own)))


json.dump(each(event)(json.load(sys.stdin)), sys.stdout)
