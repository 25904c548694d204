package io.sluice.workload.internal;

import java.util.Map;
import java.util.Set;

/** The values that were given, and a record of which of them a shape has asked for. */
final class GivenValues {
    private final Map<Parameter, Double> given;
    private final Set<Parameter> used = java.util.EnumSet.noneOf(Parameter.class);

    GivenValues(Map<Parameter, Double> given) {
        this.given = given;
    }

    double number(Parameter parameter, double byDefault) {
        used.add(parameter);
        return parameter.checked(given.getOrDefault(parameter, byDefault));
    }

    int integer(Parameter parameter, int byDefault) {
        double value = number(parameter, byDefault);
        if (value != Math.rint(value)) {
            throw new IllegalArgumentException(parameter.option() + " is a whole number, not " + value);
        }
        return (int) value;
    }

    /** An option that changed nothing would pass for one that had. */
    void refuseUnused(String workload) {
        for (Parameter parameter : given.keySet()) {
            if (!used.contains(parameter)) {
                throw new IllegalArgumentException(parameter.option() + " does not apply to " + workload);
            }
        }
    }
}
