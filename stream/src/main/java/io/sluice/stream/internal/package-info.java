/** What a transport needs of a farm. It is not for applications, and may change in any release. */
@NullMarked
package io.sluice.stream.internal;

import org.jspecify.annotations.NullMarked;
