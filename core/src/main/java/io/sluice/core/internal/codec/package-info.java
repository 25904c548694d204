/** The encoding of everything on disk. It shares no code with the wire protocol, so that each can change alone. */
@NullMarked
package io.sluice.core.internal.codec;

import org.jspecify.annotations.NullMarked;
