package io.sluice.broker;

import static io.sluice.broker.JsonTree.at;
import static io.sluice.broker.JsonTree.list;
import static io.sluice.broker.JsonTree.map;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Holds exchanges to the broker's OpenAPI document. It is stricter than JSON Schema in one way: an object may have only the
 * properties that its schema names, unless that says otherwise, so that no key goes undocumented.
 */
public final class OpenApi {
    private static final Object DOCUMENT = read();
    private static final Set<String> ANNOTATIONS =
            Set.of("description", "default", "format", "writeOnly", "minimum", "maximum");

    private OpenApi() {}

    /** By their method and path, such as {@code GET /sets/{set}}. */
    public static Map<String, Object> operations() {
        Map<String, Object> operations = new LinkedHashMap<>();
        map(at(DOCUMENT, "paths"))
                .forEach((path, item) -> map(item).forEach((method, operation) -> {
                    if (!method.equals("parameters")) {
                        operations.put(method.toUpperCase(Locale.ROOT) + " " + path, requireNonNull(operation));
                    }
                }));
        return operations;
    }

    public static List<String> queryParametersOf(Object operation) {
        return list(at(operation, "parameters")).stream()
                .map(OpenApi::resolve)
                .filter(parameter -> "query".equals(at(parameter, "in")))
                .map(parameter -> String.valueOf(at(parameter, "name")))
                .toList();
    }

    /** The operation that takes the request, or null. */
    static @Nullable String operationOf(String method, String target) {
        String line = method + " " + target.split("\\?", 2)[0];
        return operations().keySet().stream()
                .filter(name -> line.matches(name.replace("{topic}", ".*")
                        .replace("files/{name}", "files/.*")
                        .replaceAll("\\{\\w+}", "[^/]*")))
                .findFirst()
                .orElse(null);
    }

    static void check(String method, String target, byte[] sent, int status, String contentType, String answer) {
        String name = operationOf(method, target);
        if (name == null) {
            assertThat(status)
                    .as("%s %s is not in the document", method, target)
                    .isIn(401, 403, 404, 405);
            return;
        }
        Object operation = operations().get(name);
        Map<String, @Nullable Object> responses = map(at(operation, "responses"));
        Map<String, @Nullable Object> content =
                map(at(resolve(responses.getOrDefault(Integer.toString(status), responses.get("default"))), "content"));
        String type = contentType.split(";", 2)[0];
        assertThat(content.keySet()).as(name).containsAnyOf(type, "*/*");
        if (type.equals("application/json")) {
            assertThat(faults(at(content, type, "schema"), JsonTree.parse(answer), name))
                    .isEmpty();
        }
        Map<String, @Nullable Object> takes = map(at(operation, "requestBody", "content"));
        if (status == 200 && takes.keySet().equals(Set.of("application/json")) && sent.length > 0 && sent[0] == '{') {
            Object body = JsonTree.parse(new String(sent, UTF_8));
            assertThat(faults(at(takes, "application/json", "schema"), body, "the body of " + name))
                    .isEmpty();
        }
    }

    static List<String> faultsAs(String schema, String json) {
        return faults(requireNonNull(at(DOCUMENT, "components", "schemas", schema)), JsonTree.parse(json), schema);
    }

    private static List<String> faults(@Nullable Object schemaOrReference, @Nullable Object value, String place) {
        Map<String, @Nullable Object> schema = map(resolve(schemaOrReference));
        List<String> faults = new ArrayList<>();
        schema.forEach((keyword, rule) -> {
            boolean holds = switch (keyword) {
                case "type" ->
                    typesOf(value).stream()
                            .anyMatch(type -> rule instanceof List<?> types ? types.contains(type) : type.equals(rule));
                case "enum" -> list(rule).contains(value);
                case "required" ->
                    value instanceof Map<?, ?> object && object.keySet().containsAll(list(rule));
                case "oneOf" ->
                    list(rule).stream()
                                    .filter(one -> faults(one, value, place).isEmpty())
                                    .count()
                            == 1;
                default -> ANNOTATIONS.contains(keyword) || keyword.matches("items|properties|additionalProperties");
            };
            if (!holds) {
                faults.add(place + ": " + value + " breaks " + keyword + " " + rule);
            }
        });
        if (value instanceof List<?> elements) {
            elements.forEach(element -> faults.addAll(faults(schema.get("items"), element, place + "[]")));
        } else if (value instanceof Map && schema.containsKey("type")) {
            map(value).forEach((key, member) -> {
                Object rule = map(schema.get("properties")).getOrDefault(key, schema.get("additionalProperties"));
                if (rule instanceof Map) {
                    faults.addAll(faults(rule, member, place + "." + key));
                } else if (!Boolean.TRUE.equals(rule)) {
                    faults.add(place + "." + key + " is not in the document");
                }
            });
        }
        return faults;
    }

    private static List<String> typesOf(@Nullable Object value) {
        if (value instanceof BigDecimal number) {
            return number.scale() <= 0 ? List.of("integer", "number") : List.of("number");
        } else if (value instanceof Map || value instanceof List) {
            return List.of(value instanceof Map ? "object" : "array");
        }
        return List.of(value == null ? "null" : value instanceof Boolean ? "boolean" : "string");
    }

    private static @Nullable Object resolve(@Nullable Object node) {
        return at(node, "$ref") instanceof String reference
                ? requireNonNull(
                        at(DOCUMENT, (Object[])
                                reference.substring("#/".length()).split("/", -1)),
                        reference)
                : node;
    }

    private static Object read() {
        try (InputStream in = OpenApi.class.getResourceAsStream("internal/protocol/http/openapi.json")) {
            return requireNonNull(JsonTree.parse(new String(in.readAllBytes(), UTF_8)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
