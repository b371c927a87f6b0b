from pressrun import api, platforms


def test_the_schema_has_each_platforms_options(app):
    api.create(app)
    schemas = api.schema()["components"]["schemas"]
    named = [
        each.get("$ref", "").rpartition("/")[2]
        for each in schemas["TargetIn"]["properties"]["options"]["anyOf"]
    ]
    declared = [platforms.get(name).post_options for name in platforms.OFFERED]
    assert [list(schemas[name]["properties"]) for name in named if name] == [
        [option.name for option in options] for options in declared if options
    ]
    assert schemas["MastodonOptions"]["properties"]["visibility"]["enum"] == [
        "public",
        "unlisted",
        "private",
        None,
    ]
