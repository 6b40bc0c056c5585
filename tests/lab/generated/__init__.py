"""Running httpd and nginx hosts, as other people configure them, made from a seed."""
