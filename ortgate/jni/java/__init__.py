"""What the Java side declares: sources, class files and the JDK."""
